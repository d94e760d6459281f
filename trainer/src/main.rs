// Each batch frees and takes tens of megabytes, which the system's allocator would map afresh every time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    trainer::main()
}
