# Two rooms, 12 m by 8 m, joined by doors at (6, 2) and (6, 6.2).
image: rooms.png
mode: trinary
resolution: 0.05
origin: [0.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
