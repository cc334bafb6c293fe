"""The state of tabs, frames and requests, kept up to date from the DevTools protocol."""
