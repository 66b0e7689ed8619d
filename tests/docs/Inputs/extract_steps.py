"""Write each shell block of a guide to a script: extract_steps.py FOLDER PAGE

A script is named after the heading above its block. The names are printed in the page's order.
"""

import re
import sys
from pathlib import Path

folder, page = map(Path, sys.argv[1:])
folder.mkdir(parents=True)
name = ""
parts = re.findall(r"^#+ ([^\n]*)$|^ *```(\w*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)
for heading, language, commands in parts:
    if heading:
        name = "-".join(re.findall(r"[a-z]+", heading.lower()))
    elif language == "sh":
        with (folder / name).open("x") as script:
            script.write(commands)
        print(name)
