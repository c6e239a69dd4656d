"""Files that Python wrote go in, and Python reads what comes out."""

import shutil

import anndata as ad
import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

QUICK = ["--epochs", 2, "--samples", 2]
MOVED = {"obs/latent_time": "obs/latent_time_scvelo"}


def plain(value, file):
    if isinstance(value, h5py.Reference):
        return file[value][()].tolist()
    return repr(np.asarray(value).tolist())


def assert_input_kept(source, result, root="/", moved=MOVED):
    """Every object of the input is in the result, with the same type, values and attributes."""
    with h5py.File(source) as before, h5py.File(result) as after:
        names = []
        before[root].visit(names.append)
        assert names
        for name in names:
            new_name = next(
                (to + name[len(old) :] for old, to in moved.items() if f"{name}/".startswith(f"{old}/")), name
            )
            old, new = before[root][name], after[new_name]
            if isinstance(old, h5py.Dataset):
                assert (old.dtype, old.shape) == (new.dtype, new.shape), name
                same = (
                    old[()].tobytes() == new[()].tobytes()
                    if old.shape and old.dtype.kind in "biuf"
                    else plain(old[()], before) == plain(new[()], after)
                )
                assert same, name
            for key, value in old.attrs.items():
                if key == "column-order":
                    columns = [moved.get(f"{name}/{column}", f"{name}/{column}") for column in value]
                    assert [f"{name}/{column}" for column in new.attrs[key]][: len(columns)] == columns
                else:
                    assert plain(value, before) == plain(new.attrs[key], after), (name, key)


def fit(dynavelo, folder, rna, motif=None, *options, **write):
    folder.mkdir(exist_ok=True)
    arguments = []
    for flag, data in [("--rna", rna), ("--motifs", motif)]:
        if data is not None:
            data.write_h5ad(folder / f"{flag[2:]}.h5ad", **write)
            arguments += [flag, folder / f"{flag[2:]}.h5ad"]
    messages = dynavelo("fit", *arguments, "--out", folder / "out", *QUICK, *options)
    return [ad.read_h5ad(path) for path in sorted((folder / "out").glob("*.h5ad"), reverse=True)], messages


def test_results_have_the_authors_keys_and_the_input_is_whole(dynavelo, tmp_path, rna, motif):
    rna.raw = rna
    rna.obs["latent_time"] = np.linspace(0, 1, rna.n_obs)
    rna.obs["donor"] = pd.array([1, None] * 60, dtype="Int64")
    rna.obs["größe"] = ["α", "β"] * 60
    rna.obsm["z_mean"] = np.ones((120, 2))
    rna.obsm["table"] = pd.DataFrame({"a": range(120)}, index=rna.obs_names)
    rna.obsp["graph"] = sparse.eye(120, format="csc")
    rna.uns = {f"key{i}": {"text": "x", "empty": np.array([]), "none": None, "flag": True} for i in range(40)}
    rna.uns["ranks"] = np.array([("a", 1.5), ("b", 2.5)], dtype=[("name", "O"), ("score", "f4")])
    (new_rna, new_motif), messages = fit(dynavelo, tmp_path, rna, motif, compression="gzip")

    assert_input_kept(
        tmp_path / "rna.h5ad", tmp_path / "out/rna.h5ad", moved=MOVED | {"obsm/z_mean": "obsm/z_mean_input"}
    )
    assert_input_kept(tmp_path / "motifs.h5ad", tmp_path / "out/motif.h5ad")
    assert "obsm/z_mean_input" in messages
    for result, letter in [(new_rna, "x"), (new_motif, "y")]:
        for part in ["mean", "std"]:
            for key in [f"{letter}_pred_{part}", f"v{letter}_pred_{part}"]:
                assert np.isfinite(result.layers[key]).all() and result.layers[key].any()
            assert [
                result.obsm[f"{key}_{part}"].shape[1] for key in ["z0", "z", "vz", f"z{letter}", f"vz{letter}"]
            ] == [100] * 3 + [50] * 2
        ranks = result.obs["latent_time_mean"].rank() - 1
        np.testing.assert_allclose(result.obs["latent_time"], ranks / 119, atol=1e-6)
    np.testing.assert_array_equal(
        np.hstack([new_rna.obsm["zx_mean"], new_motif.obsm["zy_mean"]]), new_rna.obsm["z_mean"]
    )
    new_rna.write_h5ad(tmp_path / "saved_again.h5ad")


def test_a_result_as_input_gets_new_results_and_keeps_the_users(dynavelo, tmp_path, rna):
    rna.obs["latent_time"] = np.linspace(0, 1, rna.n_obs)
    [first], _ = fit(dynavelo, tmp_path, rna)
    dynavelo(
        "predict",
        "--model",
        tmp_path / "out",
        "--rna",
        tmp_path / "out/rna.h5ad",
        "--out",
        tmp_path / "out",
        "--samples",
        0,
        "--force",
    )
    second = ad.read_h5ad(tmp_path / "out/rna.h5ad")
    assert_input_kept(tmp_path / "rna.h5ad", tmp_path / "out/rna.h5ad")
    of_the_anchors = ["latent_time_status", "latent_time_island", "guide_redirected"]
    assert list(second.obs) == [name for name in first.obs if name not in of_the_anchors]
    assert set(first.layers) - set(second.layers) == {"x_pred_std", "vx_pred_std"}


def unsorted(matrix):
    matrix = sparse.csr_matrix(matrix)
    for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
        matrix.indices[start:end], matrix.data[start:end] = (
            matrix.indices[start:end][::-1].copy(),
            matrix.data[start:end][::-1].copy(),
        )
    return matrix


@pytest.mark.parametrize(
    ("encode", "compression"),
    [
        (lambda x: x, "lzf"),
        (lambda x: x.astype("f8"), "gzip"),
        (lambda x: x.astype(">f4"), None),
        (np.asfortranarray, None),
        (sparse.csc_matrix, "gzip"),
        (unsorted, "lzf"),
    ],
)
def test_every_encoding_and_cell_order_gives_the_same_result(dynavelo, tmp_path, rna, motif, encode, compression):
    (expected, _), _ = fit(dynavelo, tmp_path / "plain", rna, motif)
    rna = rna[np.random.default_rng(0).permutation(120)].copy()
    rna.X, rna.layers["velocity"] = encode(rna.X.toarray()), encode(rna.layers["velocity"])
    rna.obs_names = pd.Index(rna.obs_names, dtype="string", name="barcode")
    with ad.settings.override(allow_write_nullable_strings=True):
        (found, _), _ = fit(dynavelo, tmp_path / "encoded", rna, motif, compression=compression)
    np.testing.assert_array_equal(found[expected.obs_names].layers["vx_pred_mean"], expected.layers["vx_pred_mean"])


def test_cells_match_by_name_and_the_others_stay_with_nan(dynavelo, tmp_path, rna, motif):
    expected, _ = fit(dynavelo, tmp_path / "shared", rna[10:110].copy(), motif[10:110].copy())
    found, messages = fit(dynavelo, tmp_path / "all", rna[:110].copy(), motif[:9:-1].copy())
    assert "10 cells are only in the motif file" in messages
    for shared, whole, layer in zip(expected, found, ["vx_pred_mean", "vy_pred_mean"], strict=True):
        np.testing.assert_array_equal(whole[shared.obs_names].layers[layer], shared.layers[layer])
        others = whole[~whole.obs_names.isin(shared.obs_names)]
        assert others.n_obs == 10
        assert np.isnan(others.layers[layer]).all() and others.obs["latent_time"].isna().all()


def test_new_cells_match_genes_by_name(dynavelo, tmp_path, rna):
    [fitted], _ = fit(dynavelo, tmp_path, rna[:, :40].copy())
    rna[:5, ::-1].write_h5ad(tmp_path / "new.h5ad")
    dynavelo(
        "predict",
        "--model",
        tmp_path / "out",
        "--rna",
        tmp_path / "new.h5ad",
        "--out",
        tmp_path / "new",
        "--samples",
        2,
    )
    new = ad.read_h5ad(tmp_path / "new/rna.h5ad")
    np.testing.assert_array_equal(new[:, fitted.var_names].layers["vx_pred_mean"], fitted[:5].layers["vx_pred_mean"])
    assert np.isnan(new.layers["vx_pred_mean"][:, :10]).all()


def test_mudata_gives_the_same_result_and_keeps_its_shared_annotations(dynavelo, tmp_path, rna, motif):
    expected, _ = fit(dynavelo, tmp_path, rna, motif)
    labels = rna.obs.pop("celltype")
    rna.uns["note"] = "mine"
    both = md.MuData({"rna": rna, "atac": motif.copy(), "chromvar": motif})
    both.obs["type"], both.obsm["X_wnn"] = labels, np.ones((120, 2))
    both.write(tmp_path / "both.h5mu")
    dynavelo("fit", "--rna", tmp_path / "both.h5mu", "--label", "type", "--out", tmp_path / "mu", *QUICK)

    for name, modality, layer, plain_result in [
        ("rna", "rna", "vx_pred_mean", expected[0]),
        ("motif", "chromvar", "vy_pred_mean", expected[1]),
    ]:
        assert_input_kept(tmp_path / "both.h5mu", tmp_path / f"mu/{name}.h5ad", root=f"mod/{modality}")
        found = ad.read_h5ad(tmp_path / f"mu/{name}.h5ad")
        np.testing.assert_array_equal(found.layers[layer], plain_result.layers[layer])
        assert list(found.uns["mudata"]["obs"]["type"]) == list(labels)
        assert found.uns["mudata"]["obsm"]["X_wnn"].shape == (120, 2)
    assert '"atac", "chromvar", "rna"' in dynavelo(
        "fit", "--rna", f"{tmp_path}/both.h5mu:gex", "--out", tmp_path / "x", fails=True
    )


def test_the_pancreas_is_whole(dynavelo, tmp_path, shared):
    dynavelo("fit", "--rna", shared / "pancreas/rna.h5ad", "--label", "clusters", "--out", tmp_path, *QUICK)
    assert_input_kept(shared / "pancreas/rna.h5ad", tmp_path / "rna.h5ad")
    assert ad.read_h5ad(tmp_path / "rna.h5ad").layers["vx_pred_mean"].shape == (739, 2000)


@pytest.mark.parametrize(
    ("name", "root"),
    [
        ("anndata_v0.7.0.h5ad", "/"),
        ("anndata_v0.7.8.h5ad", "/"),
        ("anndataR_example.h5ad", "/"),
        ("muon_rna_atac.h5mu", "mod/rna"),
    ],
)
def test_files_of_other_programs_are_whole(dynavelo, tmp_path, shared, name, root):
    source = shutil.copyfile(shared / "formats" / name, tmp_path / name)
    with h5py.File(source, "r+") as file:
        shape = [len(file[root][axis][file[root][axis].attrs["_index"]]) for axis in ["obs", "var"]]
        for layer in ["logged", "velocity"]:
            ad.io.write_elem(file[root].require_group("layers"), layer, np.random.default_rng(0).random(shape))
    dynavelo("fit", "--rna", source, "--layer", "logged", "--no-check", "--out", tmp_path / "out", *QUICK)
    assert_input_kept(source, tmp_path / "out/rna.h5ad", root=root)
    assert "latent_time" in ad.read_h5ad(tmp_path / "out/rna.h5ad").obs
