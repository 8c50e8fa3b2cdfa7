"""The commands of the command line. Each module that is named for one has `run(options) -> exit code`."""
