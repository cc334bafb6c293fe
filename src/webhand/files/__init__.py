"""Reading files: tables for a batch, and any supported file as text."""
