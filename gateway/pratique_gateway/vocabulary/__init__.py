"""What the words of a sick bay and a laboratory mean, for files, commands and the page alike."""
