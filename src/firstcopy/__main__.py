from firstcopy.cli import main

main()
