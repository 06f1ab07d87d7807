"""What every stage needs. Nothing here imports the rest of wavecc."""
