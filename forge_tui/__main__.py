from forge_tui.cli.main import main

main()
