"""A model that is answered from outside, by a person or a program with a shell."""
