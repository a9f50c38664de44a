"""The programs that `lanestep demo` opens."""
