"""What is known of machines: bearings and their orders, ISO limits, and a simulator."""
