"""The analysis commands against SciPy, CellRank and the simulator's truth."""

import json
import shutil
from xml.etree import ElementTree

import anndata as ad
import cellrank as cr
import numpy as np
import pandas as pd
import pytest
from scipy import stats


def adjusted(p):
    return stats.false_discovery_control(np.nan_to_num(p, nan=1))


def plain(table):
    return table.assign(group=table.group.str.removeprefix("'"))


def test_a_network_is_the_mean_of_its_cells_jacobians(dynavelo, branch, tmp_path):
    options = ["--regulators", "fatea,Prime", "--targets", "tfs", "--per-cell", "--graphml", "--label", "odd"]
    dynavelo("grn", branch, *options, "--out", tmp_path / "grn.csv")
    table, cells = plain(pd.read_csv(tmp_path / "grn.csv")), ad.read_h5ad(tmp_path / "grn.cells.h5ad")
    assert len(table) == 4 * 50 * 9 and list(cells.uns["Jacobians:genes_of_interest"]) == ["FateA", "Prime"]
    for group in ['<b>&"', "=1+1", "one"]:
        block = cells.obsm["J_dvx_dy"][cells.obs.group == group, :, 0]
        rows = table.query(
            "group == @group and regulator == 'FateA' and regulator_kind == 'motif' and target_kind == 'rna'"
        )
        rows = rows.set_index("target").loc[cells.uns["Jacobians:target_genes"]]
        np.testing.assert_allclose(rows.jacobian, block.mean(0), atol=1e-5)
        np.testing.assert_allclose(rows.magnitude, abs(block).mean(0), atol=1e-5)
        np.testing.assert_allclose(rows.cells_agreeing, (block * block.mean(0) > 0).mean(0), atol=0.02)
    assert '<b>&"' in {data.text for data in ElementTree.parse(tmp_path / "grn.graphml").iter()}

    dynavelo("edges", branch, "--edges", "motif:FateA>LateA", "--path", "A=primed > early A", "--out", tmp_path)
    late = list(cells.uns["Jacobians:target_genes"]).index("LateA")
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "edges_by_cell.csv").jacobian, cells.obsm["J_dvx_dy"][:, late, 0], atol=1e-5
    )
    assert set(pd.read_csv(tmp_path / "edges_by_time.csv").path) == {"A"}


def test_the_default_score_finds_true_edges_and_a_prior_limits_them(dynavelo, branch, tmp_path):
    truth = pd.read_csv(branch.parent / "network.csv")
    dynavelo("grn", branch, "--out", tmp_path / "grn.csv")
    best = pd.read_csv(tmp_path / "grn.csv").query(
        "group == 'all' and regulator_kind == 'rna' and target_kind == 'rna'"
    )
    found = best.head(50).merge(truth)
    assert len(found) >= 40 and (found.effect * found.weight > 0).all()

    (tmp_path / "prior.csv").write_bytes("\ufeffPRIME;fatea\r\nFateA;LateA\r\n\r\nFateA;Unknown\r\n".encode())
    options = ["--method", "regression", "--prior", tmp_path / "prior.csv", "--windows", 3]
    dynavelo("grn", branch, *options, "--out", tmp_path / "prior_grn.csv")
    table = pd.read_csv(tmp_path / "prior_grn.csv")
    assert set(table.regulator + ">" + table.target) == {"Prime>FateA", "FateA>LateA"} and table.group.nunique() == 4


def test_the_knockout_network_is_minus_the_knockouts_effect(dynavelo, branch, tmp_path):
    dynavelo("grn", branch, "--method", "knockout", "--regulators", "FateA", "--out", tmp_path / "grn.csv")
    dynavelo("perturb", branch, "--genes", "FateA", "--no-arrows", "--out", tmp_path)
    network = pd.read_csv(tmp_path / "grn.csv").query("regulator_kind == 'rna'")
    both = network.rename(columns={"target": "feature", "target_kind": "kind"}).merge(
        pd.read_csv(tmp_path / "effects.csv")
    )
    assert len(both) == 275 * 7
    np.testing.assert_allclose(both.knockout, -both.delta_velocity, atol=1e-5)


def test_a_large_network_keeps_its_strongest_rows_and_one_too_large_is_refused(dynavelo, tmp_path):
    dynavelo("simulate", "--cells", 4000, "--genes", 6000, "--tfs", 10, "--out", tmp_path)
    dynavelo("fit", "--method", "dynamo", "--rna", tmp_path / "rna.h5ad", "--no-arrows", "--out", tmp_path / "fit")
    grn = ["grn", tmp_path / "fit", "--targets", "all", "--windows", 1, "--out", tmp_path / "grn.csv"]
    if shutil.disk_usage(tmp_path).free < 570e9:
        assert "about 577.2 GB" in dynavelo(*grn, "--per-cell", fails=True)
    assert '"FateA"' in dynavelo(*grn, "--regulators", "FateAA", fails=True)
    assert "strongest" in dynavelo(*grn, "--regulators", ",".join(f"Gene{gene}" for gene in range(10, 430)))
    table = pd.read_csv(tmp_path / "grn.csv", usecols=["group", "score"]).query("group == 'all'")
    scores = np.sort(abs(ad.read_h5ad(tmp_path / "grn.all.h5ad").layers["effect_all"]).ravel())[::-1]
    np.testing.assert_allclose(table.score, scores[:2_500_000], rtol=1e-6)


def test_one_sample_tests_are_scipys_also_for_constants_and_tiny_groups(dynavelo, branch, tmp_path):
    dynavelo(
        "perturb",
        branch,
        "--genes",
        "Gene200,FateA",
        "--group",
        "two",
        "--per-cell",
        "--label",
        "odd",
        "--out",
        tmp_path / "a",
    )
    dynavelo("perturb", branch, "--genes", "Gene200,FateA", "--per-cell", "--label", "odd", "--out", tmp_path / "b")
    for folder in "ab":
        cells, table = (
            ad.read_h5ad(tmp_path / folder / "cells.h5ad"),
            plain(pd.read_csv(tmp_path / folder / "effects.csv")),
        )
        for (gene, group, kind), rows in table.groupby(["perturbation", "group", "kind"]):
            chosen = (cells.obs.group == group) | (group == "all")
            changes = cells[chosen, cells.var.kind == kind].layers[f"delta_velocity_{gene}"].astype(float)
            np.testing.assert_allclose(rows.delta_velocity, changes.mean(0), atol=2e-5)
            # The two passes round differently, which a change near zero magnifies.
            expected, clear = stats.ttest_1samp(changes, 0), ~((0 < changes.std(0)) & (changes.std(0) < 1e-2))
            np.testing.assert_allclose(rows.t[clear], expected.statistic[clear], rtol=1e-2, atol=1e-2)
            np.testing.assert_allclose(rows.p, 2 * stats.t.sf(abs(rows.t), len(changes) - 1), rtol=1e-3, atol=1e-300)
            np.testing.assert_allclose(rows.p_adj, adjusted(rows.p), rtol=1e-9, atol=1e-300)
    assert pd.read_csv(tmp_path / "a/effects.csv").query("group == 'progenitor'").t.isna().all()


def test_two_sample_tests_are_scipys_and_what_is_left_out_is_named(dynavelo, branch, tmp_path):
    first = ad.read_h5ad(branch / "rna.h5ad")
    first[first.obs.celltype != "late B", :200].write_h5ad(tmp_path / "part.h5ad")
    dynavelo("fit", "--rna", tmp_path / "part.h5ad", "--epochs", 2, "--samples", 0, "--out", tmp_path / "fit")
    notes = dynavelo("compare", branch, tmp_path / "fit", "--label", "odd", "--out", tmp_path / "compare.csv")
    assert all(text in notes for text in ["50 genes", "25 motifs", '"late B", "one"', "one animal"])
    second, table = ad.read_h5ad(tmp_path / "fit/rna.h5ad"), plain(pd.read_csv(tmp_path / "compare.csv"))
    for group in ["two", '<b>&"']:
        sides = [data[data.obs.odd == group, :200].layers["vx_pred_mean"].astype(float) for data in [second, first]]
        expected, rows = stats.ttest_ind(*sides), table[table.group == group]
        np.testing.assert_allclose(rows.paper_t, expected.statistic, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(rows.paper_p_adj, adjusted(expected.pvalue), rtol=2e-2, atol=1e-30)


def test_combinations_report_what_their_parts_do_not_add_up_to(dynavelo, branch, tmp_path):
    dynavelo("perturb", branch, "--genes", "FateA,Prime", "--pairs", "--no-arrows", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "effects.csv").pivot(index=["group", "feature", "kind"], columns="perturbation")
    changes = table.delta_velocity
    np.testing.assert_allclose(
        table.non_additivity["FateA+Prime"], changes["FateA+Prime"] - changes.FateA - changes.Prime, atol=1e-5
    )


def test_the_linear_response_is_that_of_a_small_edit(dynavelo, branch, tmp_path):
    changes = []
    for response in ["model", "j-delta-x"]:
        dynavelo(
            "perturb",
            branch,
            "--genes",
            "FateA",
            "--dose",
            0.99,
            "--response",
            response,
            "--no-arrows",
            "--out",
            tmp_path / response,
        )
        changes.append(pd.read_csv(tmp_path / response / "effects.csv").delta_velocity)
    assert np.linalg.norm(changes[0] - changes[1]) < 0.05 * np.linalg.norm(changes[0])


def test_a_branch_regulators_knockout_shifts_fates_the_true_way(dynavelo, branch, tmp_path):
    dynavelo("perturb", branch, "--genes", "FateA,FateB", "--out", tmp_path)
    shifts = (
        pd.read_csv(tmp_path / "fate_shifts.csv").query("group == 'all'").set_index(["perturbation", "fate"])["shift"]
    )
    assert shifts["FateA", "late A"] < 0 < shifts["FateB", "late A"]


def test_fates_are_cellranks_and_drivers_are_the_circuits(dynavelo, branch, tmp_path):
    dynavelo("trajectory", branch, "--genes", "FateA", "--out", tmp_path)
    fates = ad.read_h5ad(tmp_path / "fates.h5ad")
    assert list(fates.obs.terminal_state.cat.categories) == ["late A", "late B"]
    estimator = cr.estimators.GPCCA(cr.kernels.PrecomputedKernel(fates, obsp_key="transitions"))
    estimator.set_terminal_states(fates.obs.terminal_state)
    estimator.compute_fate_probabilities(solver="direct", use_petsc=False, show_progress_bar=False)
    error = abs(estimator.fate_probabilities.X - fates.obsm["fate_probabilities"]).max()
    print(f"fate probabilities are off by {error:.1e}")
    assert error < 1e-3

    drivers = (
        pd.read_csv(tmp_path / "drivers.csv")
        .query("path == 'progenitor > primed > early A > late A'")
        .set_index("gene")
    )
    assert drivers["rank"][["FateA", "LateA"]].max() <= 8 and drivers.score["FateB"] < 0
    assert drivers.switch_order["Prime"] < drivers.switch_order["FateA"] < drivers.switch_order["LateA"]
    paths = ad.read_h5ad(tmp_path / "trajectories.h5ad")
    assert paths.n_obs == 2 * 2 * 101 and set(paths.obs.perturbation) == {"none", "FateA"}
    above, deviation = paths.layers["upper"] - paths.X, np.sqrt(50) * paths.layers["sem"]
    assert (above > -1e-5).all() and (above < 1.96 * deviation + 1e-4).all() and above.mean() > deviation.mean()

    dynavelo("trajectory", branch, "--free", "--out", tmp_path / "free")
    free = ad.read_h5ad(tmp_path / "free/trajectories.h5ad")
    bends = [np.abs(np.diff(own.X[:101], 2, axis=0)).mean() for own in [free, paths]]
    assert bends[0] < 0.5 * bends[1], "a solution of the ODE is smoother than the mean of walks"


def test_the_mutant_gains_the_planted_edges(demo):
    changes = pd.read_csv(demo / "results/genotypes/Brake-knockout/edge_changes.csv").query("group == 'all'")
    assert changes.query("change == 'gained'").regulator.mode()[0] == "Rogue"


def test_a_true_double_mutant_has_high_true_rescue_rates(dynavelo, demo, tmp_path):
    mutant, wild = (demo / "results/samples" / name for name in ["mutant", "wild-type"])
    sides = ["--mutant", mutant, "--wild-type", wild, "--double-mutant", wild]
    dynavelo("rescue", *sides, "--genes", "Rogue,Light", "--out", tmp_path / "rescue.csv")
    rates = pd.read_csv(tmp_path / "rescue.double_mutant.csv")
    assert len(rates.groupby(["kind", "quantity"])) == 4 and (rates.true_rescue_rate == 1).all()
    assert "No candidate rescues" in dynavelo(
        "rescue", "--mutant", wild, "--wild-type", wild, "--genes", "Rogue,Light", "--out", tmp_path / "null.csv"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["perturb", "--genes", "FateA", "--dose", 2], "between 0 and 1"),
        (["perturb", "--genes", ","], "empty"),
        (["perturb", "--genes", "missing.txt"], "cannot read"),
        (["perturb", "--genes", "Gene99", "--only", "motif"], "no feature of the kind"),
        (["perturb", "--genes", "FateA", "--response", "j-jv"], "--method dynamo"),
        (["grn", "--windows", 0], "1 to 100 windows"),
        (["edges", "--edges", "FateA"], "not an edge"),
        (["trajectory", "--through", "nobody"], "no cell or cell type"),
        (["trajectory", "--path", "primed > nowhere"], 'no cell type "nowhere"'),
        (["trajectory", "--points", 1], "from 2 to"),
        (["trajectory", "--onward", 1e9], "-100 to 100"),
    ],
)
def test_bad_requests_name_their_cause_and_leave_nothing(dynavelo, branch, tmp_path, words, message):
    assert message in dynavelo(words[0], branch, *words[1:], "--out", tmp_path / "out", fails=True)
    assert not list(tmp_path.iterdir())


def test_shards_from_before_there_were_lineages_merge(dynavelo, branch, tmp_path):
    shards = [tmp_path / "first", tmp_path / "second"]
    for number, shard in enumerate(shards, 1):
        dynavelo("perturb", branch, "--genes", "FateA,FateB", "--shard", f"{number}/2", "--out", shard)
        for newer in ["lineages.csv", "perturb.record.json"]:
            (shard / newer).unlink()
        settings = json.loads((shard / "perturb.json").read_text())
        (shard / "perturb.json").write_text(json.dumps({key: settings[key] for key in ["version", "shard"]}))
    dynavelo("merge", *shards, "--out", tmp_path / "whole")
    assert set(pd.read_csv(tmp_path / "whole/summary.csv").perturbation) == {"FateA", "FateB"}
    assert not (tmp_path / "whole/lineages.csv").exists()
