from dyetest.cli import main

main()
