<?xml version="1.0" encoding="UTF-8"?>
<!-- The build fills the two galleries from the colours and icons that the engine knows. -->
<customUI xmlns="http://schemas.microsoft.com/office/2009/07/customui">
  <ribbon>
    <tabs>
      <tab id="chainsheet" label="Chainsheet" keytip="C">
        <group id="run_group" label="Run" image="run" keytip="ZR">
          <button id="validate" label="Validate" image="validate" size="large" keytip="V"
            onAction="ChainsheetClick" screentip="Validate (Ctrl+Shift+K)"
            supertip="Check this chain without running it. Faulty cells turn red, and ETL Problems says how to mend each."/>
          <button id="run" label="Run" image="run" size="large" keytip="R"
            onAction="ChainsheetClick" screentip="Run (Ctrl+Shift+R)"
            supertip="Run this chain and write its results. On any other sheet, run the workbook's main chain."/>
          <button id="preview" label="Preview" image="preview" size="large" keytip="P"
            onAction="ChainsheetClick" screentip="Preview (Ctrl+Shift+J)"
            supertip="Show the selected step's rows in ETL Preview. Select a From cell to see the exit that it names. Nothing is written or sent."/>
          <button id="run_to_step" label="Run to Step" image="run_to_step" keytip="S"
            onAction="ChainsheetClick" screentip="Run to Step"
            supertip="Run everything down to the selected step, for real."/>
          <button id="run_all" label="Run All" image="run_all" keytip="L"
            onAction="ChainsheetClick" screentip="Run All"
            supertip="Run every chain that no other chain calls, writers before their readers."/>
          <button id="cancel" label="Cancel" image="cancel" keytip="X"
            onAction="ChainsheetClick" screentip="Cancel (Ctrl+Shift+Q)"
            supertip="Stop the run in this workbook. Nothing further is written or sent."/>
          <button id="preview_exit" label="Preview Exit…" image="preview" keytip="TE"
            onAction="ChainsheetClick" screentip="Preview Exit"
            supertip="Choose a side exit of the selected step, such as its bad rows, and preview that."/>
        </group>
        <group id="steps_group" label="Steps" image="add_step" keytip="ZS">
          <button id="new_chain" label="New Chain" image="new_chain" size="large" keytip="N"
            onAction="ChainsheetClick" screentip="New Chain"
            supertip="Add a chain sheet, with its dropdowns and help."/>
          <button id="add_step" label="Add Step" image="add_step" size="large" keytip="A"
            onAction="ChainsheetClick" screentip="Add Step (Ctrl+Shift+N)"
            supertip="Choose an action in the panel, and add it below the selected step."/>
          <button id="edit_step" label="Edit Step" image="edit_step" size="large" keytip="E"
            onAction="ChainsheetClick" screentip="Edit Step"
            supertip="Open the selected step's settings in the panel, with a live preview."/>
          <button id="copy" label="Copy" image="copy" keytip="C"
            onAction="ChainsheetClick" screentip="Copy"
            supertip="Copy the selected steps, to paste into any chain of any workbook."/>
          <button id="paste" label="Paste" image="paste" keytip="W"
            onAction="ChainsheetClick" screentip="Paste"
            supertip="Paste the copied steps below the selected step."/>
          <button id="delete" label="Delete" image="delete" keytip="D"
            onAction="ChainsheetClick" screentip="Delete"
            supertip="Delete the selected steps with all their rows."/>
          <button id="move_up" label="Move Up" image="move_up" keytip="MU"
            onAction="ChainsheetClick" screentip="Move Up"
            supertip="Move the selected steps above the step before them."/>
          <button id="move_down" label="Move Down" image="move_down" keytip="MD"
            onAction="ChainsheetClick" screentip="Move Down"
            supertip="Move the selected steps below the step after them."/>
          <button id="group" label="Group" image="group" keytip="G"
            onAction="ChainsheetClick" screentip="Group"
            supertip="Give the selected steps a group name, or take them out of their group."/>
          <button id="move_top" label="Move to Top" image="move_top" keytip="MT"
            onAction="ChainsheetClick" screentip="Move to Top"
            supertip="Make the selected steps the first of the chain."/>
          <button id="move_bottom" label="Move to Bottom" image="move_bottom" keytip="MB"
            onAction="ChainsheetClick" screentip="Move to Bottom"
            supertip="Make the selected steps the last of the chain."/>
          <button id="invert" label="Invert Selection" image="invert" keytip="J"
            onAction="ChainsheetClick" screentip="Invert Selection"
            supertip="Select the steps that are not selected now."/>
          <button id="enable" label="Enable or Disable" image="enable" keytip="O"
            onAction="ChainsheetClick" screentip="Enable or Disable (Ctrl+Shift+D)"
            supertip="Switch the selected steps off or on. Rows pass through a step that is off."/>
          <button id="debug" label="Debug" image="debug" keytip="B"
            onAction="ChainsheetClick" screentip="Debug"
            supertip="Switch on or off a copy of the selected steps' first rows, which a run puts in ETL Debug."/>
          <gallery id="colour" label="Colour" image="colour" keytip="K" columns="2"
            onAction="ChainsheetPick" screentip="Colour"
            supertip="Colour the selected steps."/>
          <button id="undo" label="Undo" image="undo" keytip="U"
            onAction="ChainsheetClick" screentip="Undo"
            supertip="Undo the last change that the ribbon or the panel made to a chain."/>
          <button id="redo" label="Redo" image="redo" keytip="Y"
            onAction="ChainsheetClick" screentip="Redo"
            supertip="Make again the change that was last undone."/>
          <gallery id="icon" label="Icon" image="icon" keytip="I" columns="3"
            onAction="ChainsheetPick" screentip="Icon"
            supertip="Mark the selected steps with a symbol."/>
          <menu id="more" label="More" image="more" keytip="H" screentip="More"
            supertip="Work on steps without leaving the sheet, and on the whole chain.">
            <button id="add_in_cells" label="Add Step in Cells…" image="add_step" keytip="A"
              onAction="ChainsheetClick" screentip="Add Step in Cells"
              supertip="Type an action's name. Its required settings are inserted below the selected step."/>
            <button id="edit_in_cells" label="Edit Step in Cells" image="edit_step" keytip="E"
              onAction="ChainsheetClick" screentip="Edit Step in Cells"
              supertip="Insert the required settings that the selected step lacks, and go to its first blank value."/>
            <button id="rename" label="Rename Step…" image="rename" keytip="R"
              onAction="ChainsheetClick" screentip="Rename Step"
              supertip="Rename the selected step, and repair every link to it."/>
            <button id="tidy" label="Tidy Chain" image="tidy" keytip="T"
              onAction="ChainsheetClick" screentip="Tidy Chain"
              supertip="Give a chain that was typed by hand the dropdowns, help and colours of a new one."/>
            <button id="clear_chain" label="Clear Chain…" image="clear_chain" keytip="C"
              onAction="ChainsheetClick" screentip="Clear Chain"
              supertip="Delete every step of this chain. Undo brings them back."/>
          </menu>
        </group>
        <group id="test_group" label="Test" image="run_tests" keytip="ZT">
          <button id="test_input" label="Test Input" image="test_input" keytip="TI"
            onAction="ChainsheetClick" screentip="Test Input"
            supertip="Choose a row of ETL Tests for Preview and Run to use in place of this chain's real input."/>
          <button id="run_tests" label="Run Tests" image="run_tests" keytip="TR"
            onAction="ChainsheetClick" screentip="Run Tests"
            supertip="Run this chain's tests from ETL Tests. On any other sheet, run them all."/>
        </group>
        <group id="view_group" label="View" image="panel" keytip="ZV">
          <button id="panel" label="Panel" image="panel" size="large" keytip="Q"
            onAction="ChainsheetClick" screentip="Panel (Ctrl+Shift+M)"
            supertip="Open the panel in your browser: the step list, the diagram, test inputs and runs."/>
          <button id="tree" label="Tree" image="tree" keytip="FT"
            onAction="ChainsheetClick" screentip="Tree"
            supertip="Show in ETL Tree which chains call which, and what they read and write."/>
          <button id="log" label="Log" image="log" keytip="FL"
            onAction="ChainsheetClick" screentip="Log"
            supertip="Go to ETL Log, the record of this workbook's runs."/>
          <button id="export_log" label="Export Log to CSV" image="export_log" keytip="FE"
            onAction="ChainsheetClick" screentip="Export Log to CSV"
            supertip="Save ETL Log as a CSV file beside the workbook."/>
          <button id="actions" label="Actions" image="actions" keytip="FA"
            onAction="ChainsheetClick" screentip="Actions"
            supertip="Show ETL Actions, the dictionary of every action and its settings."/>
          <button id="shortcuts" label="Shortcuts" image="shortcuts" keytip="FS"
            onAction="ChainsheetClick" screentip="Shortcuts"
            supertip="List Chainsheet's keyboard shortcuts."/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
