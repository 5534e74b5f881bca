"""What a mind keeps: memories, beliefs, lessons, their graph, summaries, traces and growth."""
