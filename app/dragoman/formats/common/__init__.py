"""The building blocks of formats: files and their slots, and the tools that readers share."""
