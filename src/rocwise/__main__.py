from ._cli.app import main

raise SystemExit(main())
