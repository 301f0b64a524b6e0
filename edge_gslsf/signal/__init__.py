"""What a signal is: its rate, unit and full scale, its calibration, and resampling."""
