THRESHOLDS = {n: (3, (20,22,23,24,25,26,26,27)) for n in range(2,17)}
