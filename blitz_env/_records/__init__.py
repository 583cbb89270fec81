"""Match records: their file format, writing them, playing them back and learning from them."""
