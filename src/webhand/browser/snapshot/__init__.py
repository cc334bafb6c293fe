"""Reading a tab: views and screenshots."""
