"""Plots and the HTML page, drawn from saved numbers."""
