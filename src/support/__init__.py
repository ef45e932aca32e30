"""What every layer needs: errors, settings, atomic writes and progress bars."""
