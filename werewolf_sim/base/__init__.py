"""What any program needs: errors, files, threads, safe text, and running users' code."""
