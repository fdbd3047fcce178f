"""What formats are built from: files and their slots, and the tools that readers share."""
