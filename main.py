"""Start ADEPT Studio: python main.py [CLIP|FOLDER ...]"""

from adept_gui.app import main

if __name__ == "__main__":
    main()
