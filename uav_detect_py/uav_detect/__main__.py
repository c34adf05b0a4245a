from uav_detect.cli.main import main

main()
