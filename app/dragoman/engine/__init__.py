"""Sentences in, sentences out: bundles, tokenizers, sessions, search and scheduling."""
