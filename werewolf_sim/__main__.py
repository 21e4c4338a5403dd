from werewolf_sim.cli import main

main()
