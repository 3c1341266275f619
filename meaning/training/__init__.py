"""Fine-tuning the reader. Only this needs torch."""
