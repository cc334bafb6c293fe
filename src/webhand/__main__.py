from webhand.cli import main

main()
