from laya_snake.cli import main

main()
