from relief.cli import main

main(prog_name="relief")
