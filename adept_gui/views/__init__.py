"""Panes, panels and dialogs. They draw the models and call them, and keep no state of their own."""
