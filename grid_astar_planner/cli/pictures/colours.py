"""One palette for every picture. What must be told apart also differs in shape or lightness."""

PAPER = '#ffffff'
INK = '#1f2937'
NOTE = '#566173'
RULE = '#c9cfd8'

FLOOR = '#fdfcf9'
UNKNOWN = '#dfe3e8'
COSTLY = '#f6cf8f'
TOO_CLOSE = '#c2b8b0'
OBSTACLE = '#273244'

SEARCHED = '#acd3f2'
REACHABLE = '#a5dfc2'
PATH = '#1d4ed8'
OLD_PATH = '#9db4e8'
DRIVEN = '#0f8a6a'
START = '#0f8a6a'
GOAL = '#c2185b'
UNMAPPED = '#e8710a'
ALARM = '#dc2626'
