from electra_min.commands.main import main

raise SystemExit(main())
