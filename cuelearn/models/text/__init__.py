"""The text form of trees and rule sets."""
