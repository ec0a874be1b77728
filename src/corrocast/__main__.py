from corrocast.cli.app import main

main()
