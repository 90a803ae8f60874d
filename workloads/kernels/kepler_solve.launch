# 8192 orbits
[buffer mean]
type = f64
count = 8192
fill = random 0 6.28

[buffer eccentricity]
type = f64
count = 8192
fill = random 0 0.95

[buffer anomaly]
type = f64
count = 8192

[launch kepler_solve]
grid = 64
block = 128
args = mean, eccentricity, anomaly, 8192
