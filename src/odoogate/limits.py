"""The hard limits. No setting or policy raises them."""

ROWS = 100
WINDOW = 10_000  # offset + limit
GROUPS = 500
GROUP_KEYS = 4
MEASURES = 20
COLUMNS = 200
VALUE_CHARS = 2_000
RESULT_CHARS = 40_000
NOTE_CHARS = 2_000  # of which the notes may take this much
ARGUMENT_CHARS = 200_000
CONDITIONS = 200
LEVELS = 16
LIST_VALUES = 10_000
HOPS = 3
RELATED_IDS = 100_000
RELATED_ROWS = 2_000  # records of one relation that a page of results reads
RESPONSE_BYTES = 50 * 2**20
STEPS = 100
LINES = 500
FILE_BYTES = 25 * 2**20
UPLOADS = 200  # per person
UPLOAD_BYTES = 250 * 2**20
