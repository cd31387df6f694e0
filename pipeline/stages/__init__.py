"""One function a stage, from input files and settings to an output folder."""
