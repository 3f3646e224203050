//! The `wardrop` command.

fn main() -> std::process::ExitCode {
    wardrop::cli::main(std::env::args_os()).into()
}
