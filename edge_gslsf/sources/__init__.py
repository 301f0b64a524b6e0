"""Where samples come from: sound cards, DAQs, pipes, files and the simulator."""
