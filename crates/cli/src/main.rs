//! The `dynavelo` command.

fn main() -> std::process::ExitCode {
    dynavelo_cli::main(std::env::args_os()).into()
}
