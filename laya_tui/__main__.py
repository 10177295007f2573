from laya_tui.commands import main

main()
