"""What users touch: the Python interface, the commands, regression files and views."""
