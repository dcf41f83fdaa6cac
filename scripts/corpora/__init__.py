"""Builds the corpora under public/corpora from three pinned Python packages."""
