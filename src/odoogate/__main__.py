from odoogate.cli import main

main()
