//! The `wardrop` command.

fn main() -> std::process::ExitCode {
    // The GNU allocator keeps freed blocks up to the size of the largest that it has seen. Until it
    // has seen a large one, it gives every round's vectors back, and pays for fresh pages again.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    wardrop::cli::main(std::env::args_os()).into()
}
