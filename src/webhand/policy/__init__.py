"""What is allowed: domain patterns, secrets, masking and file names. No I/O."""
