"""PyTorch programs that the companion starts. They read token ids, and never tokenize."""
