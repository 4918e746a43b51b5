"""The command line: options in, one library call, an exit code out."""
